"""The PDFs that `solutions_pdf` and `template_pdf` ask for, made by Otter's exporter."""

from autograder.build.handout.cells import finish_notebook
from autograder.build.handout.files import notebook_bytes
from autograder.build.inputs.draft import Draft
from autograder.build.otter.export import Exporter, export_pdf


def make_pdfs(draft: Draft) -> tuple[dict[str, bytes], list[str]]:
    """The PDFs by file name, and one line for each that this machine can't make."""
    config, stem = draft.config, draft.path.stem
    wanted: list[tuple[str, str, Exporter, bool]] = []
    if config.solutions_pdf:
        wanted.append(
            ("solutions_pdf", f"{stem}-sol.pdf", "html", config.solutions_pdf == "filtered")
        )
    if config.template_pdf:
        wanted.append(("template_pdf", f"{stem}-template.pdf", "latex", True))

    made, notes = {}, []
    for setting, name, exporter, filtered in wanted:
        try:
            made[name] = _exported(draft, exporter, filtered)
        except Exception as error:  # LaTeX, pandoc and Chromium each fail in their own way.
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            notes.append(f"no PDF was made for `{setting}`: {cause}")
    return made, notes


def _exported(draft: Draft, exporter: Exporter, filtered: bool) -> bytes:
    notebook, _ = finish_notebook(draft, draft.solved)
    for saved, node in zip(notebook["cells"], draft.solved["cells"], strict=True):
        if node.get("outputs"):
            saved["outputs"] = node["outputs"]
    return export_pdf(draft.path.name, notebook_bytes(notebook), exporter, filtered)
