"""All that is remembered, by the workers or in a work directory: listed, corrected and erased."""
