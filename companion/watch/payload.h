/* Appends a detail of a reading to its payload. */
#pragma once

#include "preload/format/details.h"

#include <glib.h>

static inline void payload_add_detail(GByteArray *payload, Detail detail)
{
    guint length = payload->len;
    g_byte_array_set_size(payload, length + DETAIL_MOST_FIXED_BYTES + (guint)detail.text_bytes);
    g_byte_array_set_size(payload, (guint)(detail_write(payload->data + length, &detail) - payload->data));
}
