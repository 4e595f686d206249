"""The mean of the families' means, so that a large bag does not drown a single member."""

from study.ensembles.combiner import MemberProbabilities, Vote


class ByFamily(Vote):
    title = "vote by family"
    between_families = True

    def ballots(self, bags: MemberProbabilities) -> MemberProbabilities:
        return {family: bag / (len(bag) * len(bags)) for family, bag in bags.items()}
