"""Zip files whose bytes depend on nothing but their members."""

import io
import stat
import zipfile
from collections.abc import Mapping

# Inflating a large table on every load would cost more than the space is worth.
_LARGEST_DEFLATED = 8 * 2**20


def zip_bytes(members: Mapping[str, bytes], compress: bool = True) -> bytes:
    """A zip of these members. Turn `compress` off if it is committed: zlib's output varies."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(members.items()):
            info = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            info.create_system = 3
            info.external_attr = (stat.S_IFREG | (0o755 if data[:2] == b"#!" else 0o644)) << 16
            if compress and len(data) <= _LARGEST_DEFLATED:
                info.compress_type = zipfile.ZIP_DEFLATED
            archive.writestr(info, data)
    return buffer.getvalue()
