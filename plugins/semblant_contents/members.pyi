import semblant_drawing.listed
import semblant_tables.fields

class FieldsMembers:
    read = semblant_tables.fields.read

class ItemsMembers:
    sheet = semblant_drawing.listed.sheet_of_items
