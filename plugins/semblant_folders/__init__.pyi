from .roots import offline_roots as offline_roots
from .roots import scan_roots as scan_roots
from .scan import images_in as images_in
from .scan import is_ignored as is_ignored
from .scan import is_offloaded as is_offloaded
from .scan import list_source as list_source
