/* A decoder of lengths. It knows the shape of each opcode's operands, and not their meaning. */
#include "preload/patch/instruction.h"

#include <string.h>

/*
 * What follows each opcode:
 *
 *   .  nothing     b  1 byte          z  2 or 4 bytes       v  2, 4 or 8 bytes    w  2 bytes    o  8 bytes
 *   m  a ModRM     B  that, and b     Z  that, and z        g  m or B, and G m or Z, by the ModRM
 *   j  a distance of 1 byte           J  one of 4           p  it is a prefix     x  not known
 */
static const char one_byte_shapes[] = "mmmmbzxxmmmmbzxx"
                                      "mmmmbzxxmmmmbzxx"
                                      "mmmmbzpxmmmmbzpx"
                                      "mmmmbzpxmmmmbzpx"
                                      "xxxxxxxxxxxxxxxx"
                                      "................"
                                      "xxxmppppzZbB...."
                                      "jjjjjjjjjjjjjjjj"
                                      "BZxBmmmmmmmmmmmm"
                                      "..........x....."
                                      "oooo....bz......"
                                      "bbbbbbbbvvvvvvvv"
                                      "BBw.xxBZx.w..bx."
                                      "mmmmxxx.mmmmmmmm"
                                      "jjjjbbbbJJxj...."
                                      "p.pp..gG......mm";

static const char two_byte_shapes[] = "mmmmx.....x.xmxx"
                                      "mmmmmmmmmmmmmmmm"
                                      "xxxxxxxxmmmmmmmm"
                                      "......x.xxxxxxxx"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "BBBBmmm.xxxxmmmm"
                                      "JJJJJJJJJJJJJJJJ"
                                      "mmmmmmmmmmmmmmmm"
                                      "...mBmxx...mBmmm"
                                      "mmmmmmmmmmBmmmmm"
                                      "mmBmBBBm........"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm";

enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

typedef struct {
    uint8_t bytes[3 * INSTRUCTION_MAX_BYTES]; /* a copy, so that reading past the end is harmless */
    size_t at;
    bool has_short_operands;
    bool has_short_addresses;
    bool is_wide;
    unsigned map;
    uint8_t opcode;
    uint8_t modrm;
    size_t displacement_offset;
} Decoder;

static void read_prefixes(Decoder *decoder)
{
    for (; one_byte_shapes[decoder->bytes[decoder->at]] == 'p'; decoder->at++) {
        decoder->has_short_operands |= decoder->bytes[decoder->at] == 0x66;
        decoder->has_short_addresses |= decoder->bytes[decoder->at] == 0x67;
    }
    if (decoder->bytes[decoder->at] >> 4 == 4)
        decoder->is_wide = decoder->bytes[decoder->at++] & 8;
}

/* Returns the shape. The three vector prefixes name a map, as the escape bytes do. */
static char read_opcode(Decoder *decoder)
{
    const uint8_t *first = &decoder->bytes[decoder->at];
    if (*first == 0x0f) {
        decoder->map = first[1] == 0x38 ? MAP_0F38 : first[1] == 0x3a ? MAP_0F3A : MAP_0F;
        decoder->at += decoder->map == MAP_0F ? 1 : 2;
    } else if (*first == 0xc5) {
        decoder->map = MAP_0F;
        decoder->at += 2;
    } else if (*first == 0xc4 || *first == 0x62) {
        decoder->map = first[1] & (*first == 0xc4 ? 31 : 15);
        decoder->at += *first == 0xc4 ? 3 : 4;
        if (decoder->map == MAP_ONE_BYTE || decoder->map > MAP_0F3A)
            return 'x';
    }
    decoder->opcode = decoder->bytes[decoder->at++];
    /* AVX-512 has put conversions where the older map has a gap. */
    if (*first == 0x62 && decoder->map == MAP_0F && decoder->opcode >> 2 == 0x78 >> 2)
        return 'm';
    if (decoder->map > MAP_0F)
        return decoder->map == MAP_0F38 ? 'm' : 'B';
    return (decoder->map == MAP_0F ? two_byte_shapes : one_byte_shapes)[decoder->opcode];
}

static void read_modrm(Decoder *decoder)
{
    decoder->modrm = decoder->bytes[decoder->at++];
    unsigned mode = decoder->modrm >> 6;
    unsigned base = decoder->modrm & 7;
    if (mode == 3)
        return;
    if (mode == 0 && base == 5)
        decoder->displacement_offset = decoder->at;
    if (base == 4)
        base = decoder->bytes[decoder->at++] & 7;
    decoder->at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

static unsigned extension_of(const Decoder *decoder)
{
    return decoder->modrm >> 3 & 7;
}

static size_t immediate_bytes(const Decoder *decoder, char shape)
{
    size_t usual = decoder->has_short_operands && !decoder->is_wide ? 2 : 4;
    switch (shape) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return decoder->is_wide ? 8 : usual;
    case 'o':
        return decoder->has_short_addresses ? 4 : 8;
    case 'g':
    case 'G':
        return extension_of(decoder) > 1 ? 0 : shape == 'g' ? 1 : usual;
    default:
        return 0;
    }
}

/* These share an opcode with a usual instruction, or mean different things to different processors. */
static bool is_exotic(const Decoder *decoder, char shape)
{
    bool is_overlaid = decoder->map == MAP_ONE_BYTE && (decoder->opcode == 0x8f || decoder->opcode == 0xc7);
    return shape == 'x' || (is_overlaid && extension_of(decoder)) ||
           (shape == 'J' && decoder->has_short_operands && !decoder->is_wide) ||
           (decoder->displacement_offset && decoder->has_short_addresses);
}

static InstructionKind kind_of(const Decoder *decoder, char shape)
{
    uint8_t opcode = decoder->opcode;
    if (decoder->map != MAP_ONE_BYTE) {
        bool is_trap = decoder->map == MAP_0F && (opcode == 0x05 || opcode == 0x0b);
        return shape == 'J' ? INSTRUCTION_BRANCH : is_trap ? INSTRUCTION_FIXED : INSTRUCTION_PLAIN;
    }
    if (opcode == 0xe8)
        return INSTRUCTION_CALL;
    if (opcode == 0xe9 || opcode == 0xeb)
        return INSTRUCTION_JUMP;
    if (shape == 'j')
        return opcode >> 4 == 7 ? INSTRUCTION_BRANCH : INSTRUCTION_FIXED;
    if (opcode == 0xff && extension_of(decoder) >> 1 == 1)
        return decoder->modrm == 0x15 && decoder->displacement_offset == 2 ? INSTRUCTION_CALL_BY_SLOT
                                                                           : INSTRUCTION_FIXED;
    bool is_trap = opcode == 0xcc || opcode == 0xcd || opcode == 0xf1 || opcode == 0xf4;
    return is_trap ? INSTRUCTION_FIXED : INSTRUCTION_PLAIN;
}

static intptr_t read_distance(const uint8_t *bytes, bool is_short)
{
    int32_t distance = 0;
    memcpy(&distance, bytes, sizeof distance);
    return is_short ? (*bytes ^ 0x80) - 0x80 : distance;
}

bool instruction_decode(const uint8_t *code, size_t room_bytes, Instruction *instruction)
{
    Decoder decoder = {0};
    room_bytes = room_bytes < INSTRUCTION_MAX_BYTES ? room_bytes : INSTRUCTION_MAX_BYTES;
    memcpy(decoder.bytes, code, room_bytes);
    read_prefixes(&decoder);
    char shape = read_opcode(&decoder);
    if (strchr("mBZgG", shape))
        read_modrm(&decoder);
    const uint8_t *immediate = &decoder.bytes[decoder.at];
    decoder.at += immediate_bytes(&decoder, shape);
    if (decoder.at > room_bytes || shape == 'p' || is_exotic(&decoder, shape))
        return false;
    *instruction = (Instruction){
        .kind = kind_of(&decoder, shape),
        .size_bytes = (uint8_t)decoder.at,
        .displacement_offset = (uint8_t)decoder.displacement_offset,
        .condition = decoder.opcode & 15,
        .is_branch = shape == 'j' || shape == 'J',
        .is_padding = decoder.map == MAP_ONE_BYTE ? decoder.opcode == 0x90 || decoder.opcode == 0xcc
                                                  : decoder.map == MAP_0F && decoder.opcode == 0x1f,
    };
    const uint8_t *distance =
        instruction->is_branch ? immediate : &decoder.bytes[decoder.displacement_offset];
    if (instruction->is_branch || decoder.displacement_offset)
        instruction->target = (uintptr_t)code + decoder.at + (uintptr_t)read_distance(distance, shape == 'j');
    return true;
}
