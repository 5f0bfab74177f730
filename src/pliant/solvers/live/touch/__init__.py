"""Contact in Live: a search now and then, and in each substep planes and impulses."""
