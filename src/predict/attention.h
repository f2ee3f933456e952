/* Multi-head self-attention (Vaswani et al. 2017). Each token has a query, a key and a value per
 * head, and gets the mean of all values weighted by softmax(its query · their keys / √size). */
#pragma once

#include "network.h"

/* What a forward pass leaves for the backward one. Arrays marked T are (width, padded). */
struct attention {
    int tokens, padded, width, heads;
    bool keeps_shares;        /* of all heads; otherwise backward computes each head's again */
    float *queries, *outputs; /* T */
    float *shares, *inverse_totals;
};

/* Room that all blocks use in turn. */
struct attention_scratch {
    float *shares, *score_gradient;
    float *output_gradient, *query_gradient; /* T */
};

void attention_init(struct attention *layer, struct model_pass *pass, int tokens);
void attention_scratch_init(struct attention_scratch *scratch, struct model_pass *pass, int tokens);

/* qkv (tokens, 3 × width) holds queries, keys and values side by side, and y is (tokens, width). */
void attention_forward(const struct attention *layer, const struct attention_scratch *scratch,
                       const float *qkv, bool training, float *y);
void attention_backward(const struct attention *layer, const struct attention_scratch *scratch,
                        const float *qkv, const float *dy, float *dqkv);

/* One query's softmax (tokens). */
void attention_shares(const struct attention *layer, const float *qkv, int head, int query,
                      float *shares);
