"""Look into a run's clusters, judge them, and put them right."""

from declab.serving.inspecting.inspect_board import InspectBoard
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.session import on_arrival, workspace

space = workspace()
on_arrival(lambda: space.run.pause() if space.run.has_clusters else None)
show_controls()
show_board(board_for("inspect", id(space), lambda: InspectBoard(space)))
