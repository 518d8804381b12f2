# Several pieces of food, all to be eaten.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 5
    items:
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 500
    passMark: 4
    items:
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
