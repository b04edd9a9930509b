#!/usr/bin/perl
# A bot in another language: it reads one JSON request on each line, and writes one JSON answer.
#
#     skat eval "cmd:perl examples/engine.pl" heuristic
#
# It bids only with three jacks, names Grand, leads its highest card, and otherwise plays its lowest.
use strict;
use warnings;

$| = 1;  # Send each answer at once.

# The texts of one of the request's lists. A larger engine would use a JSON library.
sub list_in {
    my ($request, $key) = @_;
    my ($items) = $request =~ /"$key":\s*\[(.*?)\]/;
    return $items =~ /"(.*?)"/g;
}

sub rank { index "789QKTAJ", substr($_[0], 1) }

while (my $request = <STDIN>) {
    my @legal = list_in($request, "legal");
    my @plays = list_in($request, "plays");
    my @hand  = list_in($request, "hand");
    my %is_legal = map { $_ => 1 } @legal;

    my @wishes = grep(/J$/, @hand) >= 3 ? qw(bid hold pass) : qw(pass);
    my @cards = sort { rank($a) <=> rank($b) or $a cmp $b } grep /^[CSHD].$/, @legal;
    my $leads = @hand <= 10 && @plays % 3 == 0;
    my ($action) = grep { $is_legal{$_} } @wishes, qw(pickup grand plain), $leads ? reverse @cards : @cards;
    print qq({"action": "$action"}\n);
}
