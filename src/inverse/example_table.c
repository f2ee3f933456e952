/* The problems are in assets/examples/. The constants of utility, budget, transshipment,
 * biobjective, three-objectives and the triangle are those of Dong and Zeng; the rest are ours. */
#include "opo/inverse/examples.h"

#include "opo/base/macros.h"

static const double triangle_edges[] = {0, 0, -0.2, 1.2, 0, 0, 1.2, -0.2};

static const double efficient_faces[] = {
    5, 0, 0, 0, 5, 0, 0, 3, 2, /* with the next: x1 + x2 + x3 = 5 */
    5, 0, 0, 0, 3, 2, 3, 0, 2, /* */
    3, 0, 2, 0, 3, 2, 0, 0, 3, /* x1 + x2 + 3 x3 = 9 */
};

static const struct example examples[] = {
    {
        .name = "biobjective",
        .summary = "two quadratic objectives with unknown linear terms",
        .story = "People trade off the same two objectives, each with weights of their own. From "
                 "their noisy decisions alone, find the objectives.",
        .truth = (const double[]){3, 1, -6, -5},
        .observations = 600,
        .noise = 0.2,
        .clusters = 8,
    },
    {
        .name = "portfolio",
        .summary = "expected returns from investors' portfolios, for several K",
        .story = "Investors, cautious or bold, trade return against risk in an invented market. "
                 "Their portfolios reveal the returns that they expect.",
        .truth = (const double[]){0.15, 0.35, 0.45, 0.55, 0.7},
        .people = PEOPLE_CAMPS,
        .observations = 600,
        .noise = 0.02,
        .clusters = 21,
        .other_clusters = (const int[]){3, 6, 11, 21, 0},
    },
    {
        .name = "three-objectives",
        .nearest = true,
        .summary = "a linear program whose Pareto set is two faces",
        .story = "Three linear objectives share two limits of unknown size. A weighting that ties "
                 "has a whole face as its optimum.",
        .truth = (const double[]){-1, 5, 9},
        .people = PEOPLE_PATCHES,
        .patch_count = 3,
        .patch_corners = 3,
        .patches = efficient_faces,
        .observations = 300,
        .noise = 0.1,
        .clusters = 22,
    },
    {
        .name = "triangle",
        .nearest = true,
        .summary = "two linear objectives explain two edges of a triangle",
        .story = "People want x1 and x2 both small, so they decide on the two edges at the origin. "
                 "Two objectives explain that; compare triangle-single.",
        .truth = (const double[]){0, 0},
        .people = PEOPLE_PATCHES,
        .patch_count = 2,
        .patch_corners = 2,
        .patches = triangle_edges,
        .observations = 200,
        .noise = 0.02,
        .clusters = 8,
    },
    {
        .name = "triangle-single",
        .nearest = true,
        .summary = "one objective, on the same decisions, points the opposite way",
        .story = "The people of the triangle want x1 and x2 small. The one objective that fits "
                 "them best is −x1 − x2: the far edge, and the opposite wish.",
        .people = PEOPLE_PATCHES,
        .patch_count = 2,
        .patch_corners = 2,
        .patches = triangle_edges,
        .observations = 200,
        .noise = 0.02,
    },
    {
        .name = "kmeans",
        .summary = "K-means as a special case",
        .story =
            "Each of four objectives is nearness to an unknown point, and each weighting "
            "picks one. The method is then exactly K-means. Which point has which name is chance.",
        .truth = (const double[]){2.5, 3, 7, 2.5, 3.5, 7.5, 7.5, 6.5},
        .people = PEOPLE_PURE,
        .observations = 600,
        .noise = 0.9,
        .clusters = 4,
        .from_guess = true,
        .only_clusters = true,
    },
    {
        .name = "utility",
        .summary = "a consumer's utility for ten goods, from purchases",
        .story = "Prices change every round, and a consumer buys the best basket within a budget. "
                 "Each purchase tells more of what the goods are worth.",
        .truth = (const double[]){1.18, 1.733, 1.564, 0.04, 2.443, 1.055, 4.76, 5, 1.258, 4.933},
        .signal_low = 5,
        .signal_high = 25,
        .observations = 1000,
        .noise = 0.15,
        .online = true,
        .rate = 5,
    },
    {
        .name = "budget",
        .summary = "the same consumer's budget",
        .story = "The consumer's utility is known, but not the budget. An unknown can stand in a "
                 "constraint as well as in the objective.",
        .truth = (const double[]){40},
        .signal_low = 5,
        .signal_high = 25,
        .observations = 1000,
        .noise = 0.15,
        .online = true,
        .rate = 100,
    },
    {
        .name = "transshipment",
        .summary = "two transport costs in a network, from its flows",
        .story = "Two plants serve three towns whose demands change. The flows on the network "
                 "reveal what two of its roads cost.",
        .truth = (const double[]){3.814, 1.071},
        .signal_low = -1.25,
        .signal_high = 0,
        .observations = 1000,
        .noise = 0.15,
        .online = true,
        .rate = 2,
    },
    {
        .name = "cobb-douglas",
        .summary = "budget shares and subsistence amounts, from purchases",
        .story = "A household first buys what it cannot do without, and spends the rest in fixed "
                 "shares. Changing prices tell the two apart.",
        .truth = (const double[]){0.2, 0.3, 3, 2},
        .signal_low = 0.5,
        .signal_high = 2.5,
        .observations = 200,
        .noise = 0.3,
    },
    {
        .name = "ces",
        .summary = "how readily one good replaces another",
        .story = "When tea is dear, a customer buys coffee. The exponent rho says how readily: "
                 "near 1 at once, and far below 0 hardly at all.",
        .truth = (const double[]){0.4, 0.5},
        .signal_low = 0.5,
        .signal_high = 2.5,
        .observations = 200,
        .noise = 0.3,
    },
    {
        .name = "formula",
        .summary = "what waiting costs, as a formula of the wait",
        .story = "A town's travellers split between the bus and a road, each worse when crowded. "
                 "The bus costs a base amount, and more for each minute of waiting.",
        .truth = (const double[]){2, 0.4},
        .signal_low = 1,
        .signal_high = 15,
        .observations = 200,
        .noise = 0.3,
    },
    {
        .name = "drift",
        .summary = "preferences that drift, and are tracked",
        .story = "A customer turns from tea to coffee and back. The rate stops falling, so old "
                 "rounds fade and the estimate follows.",
        .truth = (const double[]){4.5, 1.5, 2.5},
        .later_truth = (const double[]){1.5, 4.5, 3},
        .signal_low = 0.5,
        .signal_high = 2.5,
        .observations = 1000,
        .noise = 0.15,
        .online = true,
        .rate = 0.5,
        .memory = 50,
    },
    {
        .name = "knapsack",
        .summary = "what ten items are worth, from those that were packed",
        .story = "The items' weights change from trip to trip, and a packer fills the bag as well "
                 "as it can be. The first item is worth 5. What are the others worth?",
        .truth = (const double[]){3.2, 7.4, 4.1, 8.6, 2.3, 6.2, 5.7, 9.1, 3.8},
        .signal_low = 1,
        .signal_high = 10,
        .observations = 300,
    },
    {
        .name = "assignment",
        .summary = "a dispatcher's unwritten costs, from who got which job",
        .story = "Three crews take three jobs each day. The dispatcher weighs the hours of travel, "
                 "which are known, against which crew suits which job, which is not.",
        .truth = (const double[]){1.5, -1, 0.5, 2},
        .signal_low = 0,
        .signal_high = 5,
        .observations = 400,
        .noise = 0.5,
    },
    {
        .name = "choice",
        .summary = "the value of time, from choices of car, bus or train",
        .story = "Commuters choose a mode by its fare, its time and whims of their own. Their "
                 "choices reveal what a unit of time is worth, and how they like each mode.",
        .truth = (const double[]){0.6, 2, 1},
        .signal_low = 2,
        .signal_high = 12,
        .observations = 500,
        .noise = 1.5,
    },
};

const struct example *example_at(int index)
{
    return index >= 0 && index < COUNT_OF(examples) ? &examples[index] : NULL;
}
