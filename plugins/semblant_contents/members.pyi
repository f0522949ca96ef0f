import semblant_drawing.copies
import semblant_drawing.listed
import semblant_tables.fields

class FieldsMembers:
    read = semblant_tables.fields.read

class ItemsMembers:
    copy_to = semblant_drawing.copies.copy_items
    sheet = semblant_drawing.listed.sheet_of_items
