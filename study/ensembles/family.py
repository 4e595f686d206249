"""The mean of the families' means, so that a large bag does not drown a single member."""

from study.ensembles.combiner import Vote, Votes


class ByFamily(Vote):
    title = "vote by family"
    between_families = True

    def ballots(self, votes: Votes) -> Votes:
        return {family: bag / (len(bag) * len(votes)) for family, bag in votes.items()}
