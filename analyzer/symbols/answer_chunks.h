/* Answers as the payloads of CHUNK_SYMBOLS. */
#pragma once

#include "analyzer/symbols/answers.h"

/* Adds payloads (GBytes) to the list. An answer that is too large for one chunk is left out. */
void answer_chunks_pack(const Answers *answers, bool with_source, GPtrArray *payloads);

/* Adds what the set lacks, or knows only in part. Returns false if the payload is damaged. */
bool answer_chunks_unpack(AnswerSet *set, GBytes *payload);
