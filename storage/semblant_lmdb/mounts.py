"""Telling whether a folder is on a network file system."""

from pathlib import Path

MOUNT_TABLE = Path("/proc/self/mounts")
_NETWORKED = (
    *("nfs", "cifs", "smb", "afs", "9p", "davfs", "ceph", "lustre", "gpfs", "beegfs", "glusterfs"),
    *("sshfs", "rclone", "s3fs", "gcsfuse", "gvfsd"),
)


def network_file_system(folder: Path) -> str | None:
    """The kind of network file system that holds `folder`, where the system says."""
    folder = folder.resolve()
    if folder.drive.startswith("\\\\"):
        return "a Windows share"
    if not MOUNT_TABLE.exists():
        return None
    kinds = {}
    for line in MOUNT_TABLE.read_text(errors="surrogateescape").splitlines():
        _, point, kind, *_ = line.split(" ")
        kinds[Path(point.replace("\\040", " "))] = kind
    kind = next((kinds[above] for above in (folder, *folder.parents) if above in kinds), "")
    return kind if kind.removeprefix("fuse.").startswith(_NETWORKED) else None
