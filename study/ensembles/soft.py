"""The mean of all members' probabilities."""

from study.ensembles.combiner import Vote, Votes, headcount


class Soft(Vote):
    title = "soft vote"
    per_bag = True

    def ballots(self, votes: Votes) -> Votes:
        return {family: bag / headcount(votes) for family, bag in votes.items()}
