"""The local web app. It turns clicks into calls of the library, and shows what they return."""
