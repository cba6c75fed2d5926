"""The Remote Update Protocol: a web server tells the engines that registered with it what changed."""
