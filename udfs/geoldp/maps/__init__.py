"""Pictures of published estimates."""
