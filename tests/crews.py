from pliant.compute.crew import Crew
from pliant.compute.team import Team


def crew_of(threads=1):
    crew = Crew(Team(threads))
    crew.hire(threads)
    return crew
