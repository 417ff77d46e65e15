"""The checks' findings, the data's make-up, and spend."""

import pandas as pd
import streamlit as st

from judgelake.dashboards import widgets
from judgelake.dashboards.data import Data
from judgelake.warehouse.findings import rows_file


def show(data: Data) -> None:
    widgets.title(
        "Data quality",
        "What the automatic checks found in the data. A failure puts the numbers in doubt; a warning is worth a look.",
    )
    if data.findings is None:
        st.info("This build has not been checked. Run `judgelake check`.")
    elif not data.findings:
        st.success("Every check passed.")
    for finding in data.findings or ():
        with st.container(border=True):
            st.badge(finding.severity, color="red" if finding.severity == "failure" else "orange")
            widgets.html("heading", finding.summary)
            widgets.html("note", finding.advice)
            found = pd.read_parquet(rows_file(data.warehouse, finding.check), filters=[("dataset", "=", data.dataset)])
            widgets.table(pd.DataFrame({"row": sorted(found["item"])}), finding.check)

    widgets.section("The data", "Labels that a model made measure agreement with that model, and not with people.")
    columns = (
        "task prompts pairs pairs_with_content labelled_pairs human_labels construction_labels model_labels candidates"
    )
    widgets.table(data.mart("mart_datasets"), "data", columns)
    spend = data.mart("mart_spend", "judge, judge_version")
    if len(spend):
        widgets.section("Spend", "Every call made or imported for this dataset, by every version of each judge.")
        columns = (
            "judge judge_version calls failed_calls cost_usd is_complete unpriced_calls input_tokens output_tokens"
        )
        widgets.table(spend, "spend", f"{columns} truncated_inputs")
