"""Stand-ins for `members.pyi`, which types what other plugins add to these classes."""


class FieldsMembers:
    pass


class ItemsMembers:
    pass
