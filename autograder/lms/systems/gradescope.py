"""Gradescope: its export of a programming assignment's submissions."""

import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct, structs

from autograder.errors import InputError
from autograder.lms.class_table import time_in
from autograder.lms.interface import Attempt, Download, DownloadedFile, Lms, Peek
from autograder.model.people import Directory, Person, Upload

METADATA = "submission_metadata.yml"
FILE_NAME = re.compile(r"(?P<folder>(?:.*?/)??)(?P<id>submission_\d+)/(?P<file>.+)")


# The metadata's keys are Ruby symbols, such as ":name".
class Submitter(Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class Metadata(Struct, rename=":{}".format):
    submitters: list[Submitter] = []
    created_at: str = ""


class Gradescope(Lms):
    name = "gradescope-export"
    names_priority = 1
    own_files = (METADATA,)

    def read_file_names(
        self, paths: Sequence[str], download: Download
    ) -> dict[str, DownloadedFile]:
        """Parse the names, leaving each `id` as the submission's folder."""
        exports = {path.removesuffix(METADATA) for path in paths if path.endswith(METADATA)}
        return {
            match[0]: DownloadedFile(match["folder"], match["id"], "", match["file"])
            for match in map(FILE_NAME.fullmatch, paths if exports else ())
            if match and match["folder"] in exports
        }

    def attempts(self, names: Mapping[str, DownloadedFile], peek: Peek) -> list[Attempt]:
        folders = {name.folder for name in names.values()}
        metadata = {folder: _read_metadata(folder + METADATA, peek) for folder in folders}
        found: list[Attempt] = []
        for attempt in super().attempts(names, peek):
            name = names[attempt.upload.path]
            found += _for_each_submitter(attempt, metadata[name.folder].get(name.id, Metadata()))
        return found

    def may_be_late(self, upload: Upload) -> bool:
        # The time is unknown only where the metadata lacks it.
        return True

    def owners(self, upload: Upload, people: Directory[Person]) -> list[Person]:
        by_id = [person for id in upload.ids for person in people.with_id(id)]
        # A login is usually the start of the email address, but a private address proves nothing.
        by_name = people.with_name(upload.name)
        login = people.with_id(upload.lms_id.partition("@")[0])
        return list(dict.fromkeys(by_id)) or [p for p in login if p in by_name] or by_name


def _read_metadata(path: str, peek: Peek) -> dict[str, Metadata]:
    import yaml

    # This loader keeps every value as text, so a student number keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        return msgspec.convert(yaml.load(peek(path), loader), dict[str, Metadata])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise InputError(
            f"{path} is damaged, so nothing says whose each submission is "
            f"({' '.join(str(error).split())}). Export the submissions from Gradescope again."
        ) from error


def _for_each_submitter(attempt: Attempt, metadata: Metadata) -> Iterator[Attempt]:
    """Each member of a group gets the group's files as their own."""
    time = time_in(metadata.created_at)
    submitters = [who for who in metadata.submitters if who.email or who.sid or who.name]
    if not submitters:
        warnings = (f"{METADATA} does not say whose this is",)
        upload = structs.replace(attempt.upload, time=time, warnings=warnings)
        yield Attempt(attempt.student, upload, attempt.paths)
    for who in submitters:
        id = who.email.lower() or who.sid or f"{who.name}_{attempt.student}"
        upload = structs.replace(
            attempt.upload,
            name=who.name or id,
            lms_id=id,
            ids=tuple(filter(None, (who.email, who.sid))),
            time=time,
            order=int(time.timestamp()) if time else 0,
        )
        yield Attempt(id, upload, attempt.paths)
