"""Mirror descent on linear models: potentials, losses, engines, targets and theory."""
