#pragma once

#include <bits/dictionary.h>
