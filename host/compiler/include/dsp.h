#include "clc.h"
