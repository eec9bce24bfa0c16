#include <ctype.h>

static int within(int letter, int first, int last) { return first <= letter && letter <= last; }

int isalnum(int letter) { return isalpha(letter) || isdigit(letter); }
int isalpha(int letter) { return islower(letter) || isupper(letter); }
int isblank(int letter) { return letter == ' ' || letter == '\t'; }
int iscntrl(int letter) { return within(letter, 0, 127) && !isprint(letter); }
int isdigit(int letter) { return within(letter, '0', '9'); }
int isgraph(int letter) { return within(letter, '!', '~'); }
int islower(int letter) { return within(letter, 'a', 'z'); }
int isprint(int letter) { return within(letter, ' ', '~'); }
int ispunct(int letter) { return isgraph(letter) && !isalnum(letter); }
int isspace(int letter) { return letter == ' ' || within(letter, '\t', '\r'); }
int isupper(int letter) { return within(letter, 'A', 'Z'); }
int isxdigit(int letter) { return isdigit(letter) || within(tolower(letter), 'a', 'f'); }
int tolower(int letter) { return isupper(letter) ? letter - 'A' + 'a' : letter; }
int toupper(int letter) { return islower(letter) ? letter - 'a' + 'A' : letter; }
