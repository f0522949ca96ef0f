"""What a store holds, and how it is laid out. docs/store.md describes the format."""
