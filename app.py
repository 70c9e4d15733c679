"""The dashboard's navigation. `declab` and `streamlit run app.py` both start here."""

import streamlit as st
from starlette.middleware import Middleware

from declab.paths import ASSETS
from declab.serving.routes import ROUTES, Visitors, lifespan
from pages.widgets.session import is_local, style_page


def main() -> None:
    st.set_page_config(
        page_title="declab", page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=270
    )
    style_page()
    names = ("train", "inspect", "compare", "learn", "data")
    pages = [st.Page(f"pages/{name}.py", title=name.capitalize(), default=name == "train") for name in names]
    st.navigation(pages, position="top").run()


app = st.App(main, routes=ROUTES, middleware=[Middleware(Visitors, local=is_local)], lifespan=lifespan)
