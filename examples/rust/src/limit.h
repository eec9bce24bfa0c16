#define LIMIT 1.0f
