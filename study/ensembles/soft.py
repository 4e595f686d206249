"""The mean of all members' probabilities."""

from study.ensembles.combiner import MemberProbabilities, Vote, headcount


class Soft(Vote):
    title = "soft vote"
    per_bag = True

    def ballots(self, bags: MemberProbabilities) -> MemberProbabilities:
        return {family: bag / headcount(bags) for family, bag in bags.items()}
