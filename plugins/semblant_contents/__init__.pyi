from .fields import Fields as Fields
from .info import Info as Info
from .items import Items as Items
from .records import Records as Records
