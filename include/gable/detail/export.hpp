#pragma once

#define GABLE_API __attribute__((visibility("default")))
