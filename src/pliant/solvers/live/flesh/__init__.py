"""Attachment, glue, muscles and failure in Live. A scene runs only the stages that it needs."""
