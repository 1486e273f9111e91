"""Problems made of models that state no task: python-control's systems, and FMUs."""
