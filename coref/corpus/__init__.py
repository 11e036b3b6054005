"""The document model and its file formats."""
