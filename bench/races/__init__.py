"""Every race, in the order of the report."""

from . import (
    landmarks,
    linear,
    logistic,
    lvq,
    memory,
    one_row,
    perceptron,
    probability,
    read,
    regularized,
    ridge,
    search,
    svm,
)

RACES = {
    race.name: race
    for family in (
        logistic,
        linear,
        regularized,
        perceptron,
        svm,
        ridge,
        landmarks,
        lvq,
        probability,
        search,
        one_row,
        read,
        memory,
    )
    for race in family.RACES
}
