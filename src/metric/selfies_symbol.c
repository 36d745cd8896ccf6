#include "metric/selfies_symbol.h"

#define DIGITS "0123456789"

static const char organic[] = "C N O S P F Cl Br I B";
static const char other_elements[] =
    "H He Li Be Ne Na Mg Al Si Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Kr Rb Sr Y Zr Nb "
    "Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta "
    "W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db "
    "Sg Bh Hs Mt Ds Rg Cn Fl Lv";

static bool is_organic(Str element) {
    return str_is_among(element, str_from(organic), ' ');
}

// Takes up to `most` characters that are among `allowed` off the start.
static Str take(Str *rest, const char *allowed, size_t most) {
    size_t count = 0;
    while (count < most && count < rest->len && rest->ptr[count] &&
           strchr(allowed, rest->ptr[count])) {
        count++;
    }
    Str taken = str_slice(*rest, 0, count);
    *rest = str_after(*rest, count);
    return taken;
}

static int valence(Str element, Str charge) {
    enum { ANY = SELFIES_MOST_BONDS };
    static const struct {
        const char *elements;
        int neutral, cation, anion;
    } table[] = {
        {"C", 4, 3, 3},
        {"N", 3, 4, 2},
        {"O", 2, 3, 1},
        {"S", 6, 5, 5},
        {"P", 5, 4, 6},
        {"B", 3, 2, 4},
        {"H F Cl Br I", 1, ANY, ANY},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (str_is_among(element, str_from(table[i].elements), ' ')) {
            return charge.len == 0        ? table[i].neutral
                   : str_is(charge, "+1") ? table[i].cation
                   : str_is(charge, "-1") ? table[i].anion
                                          : ANY;
        }
    }
    return ANY;
}

// isotope? element @{0,2} (H digit)? (sign digits)?
static bool read_atom(Str rest, SelfiesAtom *atom) {
    size_t length = rest.len;
    atom->isotope = take(&rest, DIGITS, SIZE_MAX);
    while (atom->isotope.len > 1 && atom->isotope.ptr[0] == '0') {
        atom->isotope = str_after(atom->isotope, 1);
    }
    atom->element = take(&rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1);
    atom->element.len += take(&rest, "abcdefghijklmnopqrstuvwxyz", 1).len;
    atom->is_bare = atom->element.len == length && is_organic(atom->element);
    atom->chirality = take(&rest, "@", 2);
    if (take(&rest, "H", 1).len > 0) {
        Str count = take(&rest, DIGITS, 1);
        if (count.len == 0) {
            return false;
        }
        atom->hydrogens = count.ptr[0] - '0';
    }
    atom->charge = take(&rest, "+-", 1);
    atom->charge.len += atom->charge.len > 0 ? take(&rest, "123456789", SIZE_MAX).len : 0;
    atom->capacity = valence(atom->element, atom->charge) - atom->hydrogens;
    return rest.len == 0 && atom->charge.len != 1 && atom->capacity >= 0 &&
           (is_organic(atom->element) ||
            str_is_among(atom->element, str_from(other_elements), ' '));
}

static char slash_of(Str marks, size_t at) {
    return at < marks.len && strchr("/\\", marks.ptr[at]) ? marks.ptr[at] : (char)0;
}

static bool read_length(Str rest, const char *word, SelfiesSymbol *symbol) {
    if (!str_starts_with(rest, word) || rest.len != strlen(word) + 1) {
        return false;
    }
    symbol->digit_count = rest.ptr[rest.len - 1] - '0';
    return symbol->digit_count >= 1 && symbol->digit_count <= 3;
}

SelfiesSymbol selfies_symbol_read(Str text) {
    Str rest = str_starts_with(text, "[") ? str_slice(text, 1, text.len - 1) : STR("");
    Str marks = take(&rest, "=#", 1);
    SelfiesSymbol symbol = {.order = marks.len == 0 ? 1 : marks.ptr[0] == '=' ? 2 : 3};
    bool is_multiple = marks.len > 0;
    marks = is_multiple ? STR("") : take(&rest, "-/\\", 2);
    symbol.slashes[0] = slash_of(marks, 0);
    symbol.slashes[1] = slash_of(marks, 1);

    Str ending = text.len >= 4 ? str_slice(text, text.len - 4, text.len - 2) : STR("");
    if (str_is(ending, "ch")) {
        bool ok = marks.len == 0 && read_length(rest, "Branch", &symbol);
        symbol.kind = ok ? SYMBOL_BRANCH : SYMBOL_INVALID;
    } else if (str_is(ending, "ng")) {
        bool ok = marks.len != 1 && !str_is(marks, "--") && read_length(rest, "Ring", &symbol);
        symbol.kind = ok ? SYMBOL_RING : SYMBOL_INVALID;
    } else if (str_contains(text, "eps")) {
        symbol.kind = SYMBOL_END;
    } else if (marks.len == (symbol.slashes[0] != 0) && read_atom(rest, &symbol.atom)) {
        symbol.kind = SYMBOL_ATOM;
    }
    return symbol;
}

size_t selfies_symbol_digit(Str text) {
    static const char *const digits[] = {
        "[C]",       "[Ring1]",    "[Ring2]",    "[Branch1]", "[=Branch1]", "[#Branch1]",
        "[Branch2]", "[=Branch2]", "[#Branch2]", "[O]",       "[N]",        "[=N]",
        "[=C]",      "[#C]",       "[S]",        "[P]",
    };
    for (size_t i = 0; i < COUNT_OF(digits); i++) {
        if (str_is(text, digits[i])) {
            return i;
        }
    }
    return 0;
}

void selfies_atom_write(const SelfiesAtom *atom, Buffer *smiles) {
    if (atom->is_bare) {
        buffer_append(smiles, atom->element);
        return;
    }
    buffer_append_char(smiles, '[');
    buffer_append(smiles, atom->isotope);
    buffer_append(smiles, atom->element);
    buffer_append(smiles, atom->chirality);
    bool is_plain = atom->isotope.len + atom->chirality.len + atom->charge.len == 0;
    if (atom->hydrogens > 0 || (is_plain && is_organic(atom->element))) {
        buffer_printf(smiles, "H%d", atom->hydrogens);
    }
    buffer_append(smiles, atom->charge);
    buffer_append_char(smiles, ']');
}
