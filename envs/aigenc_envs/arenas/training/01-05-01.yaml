# Yellow food first, since green ends the episode.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 2
    items:
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
  1: !Arena
    timeLimit: 250
    passMark: 2
    items:
    - !Item
      name: GoodGoalMulti
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: BadGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
