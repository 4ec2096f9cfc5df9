"""A whole file: what the model leans on, how often, and a report to show for it."""

from mmice.ui import audit_page, audit_start, audit_state, widgets

if path := audit_state.current():
    audit_page.show(path)
else:
    widgets.header("audit")
    audit_start.choose()
