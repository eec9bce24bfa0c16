// Formatting into memory. What is printed does not come here, as the host formats that.

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char *start;
    size_t room, length;
} Output;

typedef struct {
    bool to_left, with_zeros, is_alternative;
    const char *plus;
    // The precision is negative if there is none.
    int width, precision, bits;
    char conversion;
} Field;

static void put(Output *output, char letter)
{
    if (output->length < output->room) output->start[output->length] = letter;
    output->length++;
}

static void repeat(Output *output, char letter, int count)
{
    while (count-- > 0) put(output, letter);
}

static void put_text(Output *output, const char *text, size_t most)
{
    while (most-- > 0 && *text) put(output, *text++);
}

// Writes what comes before a body of this length, and gives the spaces that must follow it.
static int open_field(Output *output, const Field *field, const char *prefix, int length)
{
    int spare = field->width - (int)strlen(prefix) - length;
    if (!field->to_left && !field->with_zeros) repeat(output, ' ', spare);
    put_text(output, prefix, -1);
    if (!field->to_left && field->with_zeros) repeat(output, '0', spare);
    return field->to_left ? spare : 0;
}

static void format_text(Output *output, Field field, const char *prefix, const char *text, size_t length)
{
    field.with_zeros = false;
    int after = open_field(output, &field, prefix, length);
    for (size_t i = 0; i < length; i++) put(output, text[i]);
    repeat(output, ' ', after);
}

static void format_integer(Output *output, Field field, const char *prefix, uint64_t value)
{
    unsigned base = field.conversion == 'o' ? 8 : tolower(field.conversion) == 'x' ? 16 : 10;
    if (base == 16 && field.is_alternative && value != 0) prefix = field.conversion == 'x' ? "0x" : "0X";
    char digits[22];
    int count = 0;
    for (; value != 0; value /= base) digits[count++] = "0123456789abcdef"[value % base];
    int length = field.precision < 0 ? 1 : field.precision;
    int least = count + (base == 8 && field.is_alternative);
    if (length < least) length = least;
    field.with_zeros &= field.precision < 0;
    int after = open_field(output, &field, prefix, length);
    repeat(output, '0', length - count);
    while (count-- > 0) put(output, field.conversion == 'X' ? toupper(digits[count]) : digits[count]);
    repeat(output, ' ', after);
}

// A double, exactly: its digits from the least, and the power of ten of that one.
typedef struct {
    uint8_t digits[770];
    int count, exponent;
} Decimal;

static void multiply_add(Decimal *number, unsigned factor, unsigned carry)
{
    for (int i = 0; i < number->count || carry != 0; i++) {
        if (i == number->count) number->digits[number->count++] = 0;
        carry += number->digits[i] * factor;
        number->digits[i] = carry % 10;
        carry /= 10;
    }
}

static void expand(Decimal *number, uint64_t bits)
{
    int biased = bits >> 52 & 0x7ff, twos = (biased ? biased : 1) - 1075;
    number->count = number->exponent = 0;
    multiply_add(number, 1, (bits >> 32 & 0xfffff) | (biased != 0) << 20);
    multiply_add(number, 1 << 16, bits >> 16 & 0xffff);
    multiply_add(number, 1 << 16, bits & 0xffff);
    if (number->count == 0) return;
    for (; twos > 0; twos--) multiply_add(number, 2, 0);
    for (; twos < 0; twos++, number->exponent--) multiply_add(number, 5, 0);
}

static int digit_at(const Decimal *number, int power)
{
    int index = power - number->exponent;
    return 0 <= index && index < number->count ? number->digits[index] : 0;
}

static int highest_power(const Decimal *number) { return number->count ? number->exponent + number->count - 1 : 0; }

// To the nearest multiple of a power of ten, or the even one of two.
static void round_to(Decimal *number, int power)
{
    int dropped = power - number->exponent;
    if (dropped <= 0) return;
    bool breaks_tie = digit_at(number, power) & 1;
    for (int below = number->exponent; below < power - 1; below++) breaks_tie |= digit_at(number, below) != 0;
    bool goes_up = digit_at(number, power - 1) + breaks_tie > 5;
    number->count = number->count > dropped ? number->count - dropped : 0;
    for (int i = 0; i < number->count; i++) number->digits[i] = number->digits[i + dropped];
    number->exponent = power;
    multiply_add(number, 1, goes_up);
}

static void format_real(Output *output, Field field, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const char *sign = bits >> 63 ? "-" : field.plus;
    bool is_upper = isupper(field.conversion);
    if ((bits >> 52 & 0x7ff) == 0x7ff) {
        const char *names = is_upper ? "INFNAN" : "infnan";
        return format_text(output, field, sign, names + (bits << 12 ? 3 : 0), 3);
    }
    Decimal number;
    expand(&number, bits);
    char style = tolower(field.conversion);
    int places = field.precision < 0 ? 6 : field.precision;
    if (style == 'g' && places > 0) places--;
    round_to(&number, (style == 'f' ? 0 : highest_power(&number)) - places);

    int top = highest_power(&number);
    bool has_exponent = style == 'e' || (style == 'g' && (top < -4 || top > places));
    int unit = has_exponent ? top : 0, first = top > unit ? top : unit;
    if (style == 'g') places -= top - unit;
    while (style == 'g' && !field.is_alternative && places > 0 && digit_at(&number, unit - places) == 0) places--;
    bool has_point = places > 0 || field.is_alternative;
    int magnitude = top < 0 ? -top : top, suffix = !has_exponent ? 0 : magnitude < 100 ? 4 : 5;

    int after = open_field(output, &field, sign, first - unit + 1 + has_point + places + suffix);
    for (int power = first; power >= unit - places; power--) {
        put(output, '0' + digit_at(&number, power));
        if (power == unit && has_point) put(output, '.');
    }
    if (has_exponent) {
        put(output, is_upper ? 'E' : 'e');
        format_integer(output, (Field){.precision = 2, .conversion = 'd'}, top < 0 ? "-" : "+", magnitude);
    }
    repeat(output, ' ', after);
}

static int read_number(const char **at, va_list *arguments)
{
    if (**at == '*') return ++*at, va_arg(*arguments, int);
    int number = 0;
    while (isdigit(**at)) number = 10 * number + *(*at)++ - '0';
    return number;
}

// Leaves `at` on the conversion.
static Field read_field(const char **at, va_list *arguments)
{
    size_t flags = strspn(*at, "-+ #0");
    Field field = {
        .to_left = memchr(*at, '-', flags),
        .with_zeros = memchr(*at, '0', flags),
        .is_alternative = memchr(*at, '#', flags),
        .plus = memchr(*at, '+', flags) ? "+" : memchr(*at, ' ', flags) ? " " : "",
    };
    *at += flags;
    field.width = read_number(at, arguments);
    if (field.width < 0) field.to_left = true, field.width = -field.width;
    field.precision = **at == '.' ? (++*at, read_number(at, arguments)) : -1;
    size_t letters = strspn(*at, "hljztL");
    bool is_doubled = letters == 2;
    field.bits = **at == 'h' ? (is_doubled ? 8 : 16) : **at == 'j' || is_doubled ? 64 : 32;
    *at += letters;
    field.conversion = **at;
    return field;
}

// With its own bits at the top.
static uint64_t next_integer(va_list *arguments, int bits)
{
    return bits == 64 ? va_arg(*arguments, uint64_t) : (uint64_t)va_arg(*arguments, unsigned) << (64 - bits);
}

static bool convert(Output *output, Field field, va_list *arguments)
{
    switch (field.conversion) {
    case 'd': case 'i': {
        int64_t value = (int64_t)next_integer(arguments, field.bits) >> (64 - field.bits);
        format_integer(output, field, value < 0 ? "-" : field.plus, value < 0 ? -(uint64_t)value : value);
        return true;
    }
    case 'p':
        field.conversion = 'x', field.is_alternative = true;
        [[fallthrough]];
    case 'o': case 'u': case 'x': case 'X':
        format_integer(output, field, "", next_integer(arguments, field.bits) >> (64 - field.bits));
        return true;
    case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
        format_real(output, field, va_arg(*arguments, double));
        return true;
    case 'c':
        format_text(output, field, "", &(char){va_arg(*arguments, int)}, 1);
        return true;
    case 's': {
        const char *text = va_arg(*arguments, char *), *end = memchr(text, 0, field.precision);
        format_text(output, field, "", text, end ? end - text : field.precision);
        return true;
    }
    case '%':
        put(output, '%');
        return true;
    default:
        return false;
    }
}

int vsnprintf(char *to, size_t size, const char *format, va_list arguments)
{
    Output output = {.start = to, .room = size};
    bool is_sound = true;
    while (is_sound && *format) {
        char letter = *format++;
        if (letter != '%') {
            put(&output, letter);
        } else {
            is_sound = convert(&output, read_field(&format, &arguments), &arguments);
            format++;
        }
    }
    if (size > 0) to[output.length < size ? output.length : size - 1] = 0;
    return is_sound ? output.length : -1;
}
