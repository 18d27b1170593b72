"""What the spec says of a request or a document. Nothing here sends or prints."""
