"""A project on disk: its paths and lock, its seeds, its warehouse file, and writing a new one."""

from geoldp.project.paths import Project, ProjectBusy

__all__ = ["Project", "ProjectBusy"]
