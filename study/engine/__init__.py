"""Getting jobs trained: the scheduler, its launchers and workers, and the stages of a study."""
