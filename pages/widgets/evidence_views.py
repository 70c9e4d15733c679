"""The Inspect page's two slow questions. They judge the whole run, whatever is selected."""

from dataclasses import replace

import streamlit as st

from declab.analysis.verdict import REPEATABLE, SEPARATED, Evidence, advice, defensible_ks, largest_k
from declab.figures import charts
from declab.workers import jobs
from pages.widgets.boards import show_figure, show_task
from pages.widgets.selection import Subject


def verdict(subject: Subject) -> None:
    space, run = subject.space, subject.run
    st.markdown(
        "These losses make crisp islands out of pure noise, so the map and the confidence prove nothing. "
        "This test trains again under other seeds, and checks the clusters against the input itself. It takes up "
        "to a minute."
    )
    step = subject.frame.step
    task, evidence = run.tasks.get("verdict", step), run.state.notes.verdicts.get(step)
    if evidence:
        _show_evidence(evidence)
        return
    if not (task and task.running) and st.button("Test these clusters", key=f"test {subject.moment}", type="primary"):
        work = space.backend.work(jobs.verdict, run.dataset, run.settings, subject.detail.labels)
        run.investigate("verdict", work, lambda notes, found: notes.with_verdict(step, found), step)
        st.rerun()
    show_task(task, "verdict")


def which_k(subject: Subject) -> None:
    space, run = subject.space, subject.run
    most = largest_k(len(run.dataset))
    if most < 3:
        st.info("There are too few samples to compare values of K.")
        return
    st.markdown("Clusters the codes of this run's pretrained encoder at each K, and judges each result in the input.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        low, high = st.slider("Range of K", 2, most, (2, min(15, most)))
        if st.button("Scan", key=f"scan {run.id}", type="primary"):
            z, wanted = run.ask(jobs.state, subject.frame)[0].arrays["pretrained_z"], range(low, high + 1)
            work = space.backend.work(jobs.scan_k, run.dataset, z, wanted, run.settings.seed)
            run.investigate("scan", work, lambda notes, rows: replace(notes, scan=tuple(rows)))
    show_task(run.tasks.get("scan"), "scan")
    if not (scan := run.state.notes.scan):
        return
    ks = defensible_ks(scan)
    (st.success if ks else st.warning)(advice(ks))
    show_figure(charts.k_scan(scan, ks), 340, "scan")
    st.caption(
        "Evidence is the product of the three lines: how much of the input's neighbour graph the clusters "
        "explain, how much cleaner they cut it than a single Gaussian is cut, and how well they survive "
        "resampling."
    )
    row = st.container(horizontal=True)
    for k in ks:
        if k != subject.k and row.button(f"Train with K = {k}", key=f"train {run.id} {k}"):
            space.change(run, {"n_clusters": k}).play()
            st.switch_page("pages/train.py")


def _show_evidence(evidence: Evidence) -> None:
    show = {"supported": st.success, "partly supported": st.warning, "unsupported": st.error}[evidence.verdict]
    show(f"### {evidence.verdict.capitalize()}\n{evidence.explanation}")
    seeds, neighbours, kmeans = st.columns(3, border=True)
    seeds.metric("Agreement between seeds", f"{evidence.seed_agreement:.2f}")
    seeds.caption(f"ARI with two runs from scratch: 1 is the same, 0 is chance. Support needs {REPEATABLE}.")
    neighbours.metric("Neighbours parted", f"{evidence.crossing:.1%}")
    neighbours.caption(
        f"Of neighbours in the input, relative to chance. The best cut of a single Gaussian parts "
        f"{evidence.null_crossing:.1%}; "
        f"support needs {SEPARATED * evidence.null_crossing:.1%} or less."
    )
    kmeans.metric("Agreement with k-means", f"{evidence.kmeans_agreement:.2f}")
    kmeans.caption(f"ARI with k-means on the input, which parts {evidence.kmeans_crossing:.1%} of neighbours.")
    st.caption(
        f"Judged on {evidence.samples:,} samples. Real groups can still be uninteresting ones, such as plates or "
        f"lighting: check the cross-table."
    )
