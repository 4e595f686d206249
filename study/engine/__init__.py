"""From a spec to finished jobs: the plan, the scheduler, the launchers and the store's contract."""
