#include "opo/train/trainer.h"

const char *const phase_names[] = {"pretrain", "search", "learn π", "tune", "done", NULL};
const char *const phase_words[] = {"pretrain", "search", "learn", "tune", "done", NULL};

const struct stage_row stage_table[STAGE_COUNT] = {
    [STAGE_ROUTE] = {"route", "The solver finds the flight that collects the most π.",
                     "s = argmax ⟨π, s⟩", "pi", "route.seen"},
    [STAGE_MASK] = {"mask", "A tile that was not photographed is replaced by the mask token.",
                    "I = s·t(z) + (1 − s)·Λ", "route.seen", "batch.maps batch.seen"},
    [STAGE_PREDICT] = {"predict", "The network predicts the cost of every tile, seen or not.",
                       "θ' = m(I; W)", "batch.seen weights", ""},
    [STAGE_PATH] = {"path", "The traveller takes the path that is shortest under the prediction.",
                    "x = argmin ⟨θ', x⟩", "", ""},
    [STAGE_LOSS] = {"loss", "The prediction, or its path, is held against the true costs.",
                    "L = loss(θ', θ)", "", ""},
    [STAGE_BACKWARD] = {"backward",
                        "The loss is traced back to every weight, over the whole batch.",
                        "∇W = ∂L/∂W", "batch.maps batch.seen weights", "gradient seen.gradient"},
    [STAGE_COUNTERFACTUAL] = {"counterfactual",
                              "A straight line from mask token to photo guesses each tile's worth.",
                              "∂L/∂sᵢ = ⟨∂L/∂Iᵢ, t(z)ᵢ − Λ⟩", "seen.gradient", "perturbed.pi"},
    [STAGE_PERTURB] = {"perturb", "Routes for a perturbed π show which way π should move.",
                       "s' = argmax ⟨π', s⟩", "pi perturbed.pi", "perturbed.scores pi.gradient"},
    [STAGE_UPDATE] = {"update",
                      "The weights, and π when its gradient is due, take a step downhill.",
                      "W ← W − η·step(∇W)", "gradient pi.gradient", "weights pi"},
};
