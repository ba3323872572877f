"""Reads the ASSIGNMENT CONFIG cells with Otter's own schema."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from otter.assign import Assignment as OtterAssignment
from otter.run import AutograderConfig

from autograder.build.inputs.draft import Config
from autograder.build.inputs.source_notebook import Diagnostic, SourceCell, errors_located_at
from autograder.build.otter.settings import pip_requirements, require_supported, requirement_lines

# By the settings' names: why they have no effect.
_IDLE = {
    "run_tests": "every build runs the solution",
    "python_version overwrite_requirements channel_priority_strict miniconda_path autograder_dir": (
        "Gradescope gets the versions that ran the solution"
    ),
    "pdf token course_id assignment_id filtering pagebreaks warn_missing_pdf pdf_via_html "
    "use_submission_pdf submit_blank_pdf_on_export_failure": (
        "submissions are not turned into PDFs. Mark written answers with `autograder review`"
    ),
    "serialized_variables": "every submission is run afresh",
    "debug logo log_level print_summary print_score force_public_test_summary": (
        "the feedback is not Otter's"
    ),
}


def read_config(
    path: Path, language: str, cells: Iterable[tuple[SourceCell, Any]]
) -> tuple[OtterAssignment, Config]:
    """The settings as Otter wants them and as we do, from each config cell and its YAML."""
    otter = OtterAssignment(require_valid_keys=True)
    otter.master, otter.lang = path, "python"
    with errors_located_at(path):
        require_supported({"lang": language})
    last = None
    for last, values in cells:
        with errors_located_at(path, last, "ASSIGNMENT CONFIG"):
            if name := _as_settings(values, "this cell").get("config_file"):
                with errors_located_at(path, last, str(name)):
                    shared = msgspec.yaml.decode((path.parent / name).read_bytes())
                    otter.update(_as_settings(shared, "this file"))
            otter.update(values)
    with errors_located_at(path, last, "ASSIGNMENT CONFIG"):
        return otter, _plain(otter, path)


def idle_settings(otter: OtterAssignment) -> Iterator[Diagnostic]:
    """A note on each setting that was changed from Otter's default, and has no effect here."""
    defaults = OtterAssignment(), AutograderConfig()
    for config, default, prefix in zip(
        (otter, otter.generate), defaults, ("", "generate: "), strict=True
    ):
        for keys, why in _IDLE.items():
            for key in keys.split():
                if hasattr(default, key) and getattr(config, key) != getattr(default, key):
                    yield Diagnostic(f"`{prefix}{key}` has no effect here: {why}.", stops=False)


def _as_settings(values: Any, place: str) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise ValueError(f"{place} needs one `key: value` on each line")
    return values


def _plain(otter: OtterAssignment, path: Path) -> Config:
    if not otter.generate:
        otter.generate = AutograderConfig()
    grading = dict(otter.get_otter_config())
    require_supported({"plugins": otter.plugins})
    require_supported(grading)
    if otter.seed and otter.seed.variable:
        grading |= {"seed": otter.seed.autograder_value, "seed_variable": otter.seed.variable}

    read_from = [otter.config_file, otter.environment]
    requirements = otter.requirements or []
    if isinstance(requirements, str):
        read_from.append(requirements)
        requirements = requirement_lines((path.parent / requirements).read_text("utf-8-sig"))
    if otter.environment:
        environment = (path.parent / otter.environment).read_text("utf-8-sig")
        requirements = [*requirements, *pip_requirements(environment)]

    client = {"notebook": path.name, "save_environment": True}
    client["ignore_modules"] = otter.ignore_modules
    return Config(
        files=_paths(otter.files),
        autograder_files=_paths(otter.autograder_files),
        student_files=_paths(otter.student_files),
        requirements=tuple(map(str, requirements)),
        read_from=tuple(str(name) for name in read_from if name),
        grading=grading,
        student_seed=otter.seed.student_value if otter.seed and otter.seed.variable else None,
        test_files=bool(otter.tests.files or otter.tests.url_prefix or otter.runs_on == "colab"),
        runs_on=otter.runs_on,
        url_prefix=otter.tests.url_prefix,
        solutions_pdf=otter.solutions_pdf,
        template_pdf=bool(otter.template_pdf),
        # Otter's default is false.
        show_points=otter.get_user_config().get("show_question_points", True),
        client=client if otter.save_environment else None,
    )


def _paths(value: Any) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(map(str, value or ()))
