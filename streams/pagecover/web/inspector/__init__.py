"""The pages that show a person what a worker does. They are rendered here, with no build step."""
