set -e
case $1 in
make) seq 100 >numbers ;;
odd) awk '$1 % 2 { sum += $1 } END { print sum }' numbers >odd.sum ;;
even) awk '!($1 % 2) { sum += $1 } END { print sum }' numbers >even.sum ;;
add) echo $(($(cat odd.sum) + $(cat even.sum))) >total ;;
esac
