# make golden   write tests/golden/v1.vmb again from tests/unit/log/sample_events.c
#
# The file stands for the logs that users already have. Once a format version is released, keep its
# file as it is and add another.

.PHONY: golden
golden: $(BUILD)/tests/unit/log/golden_test
	$< --write
