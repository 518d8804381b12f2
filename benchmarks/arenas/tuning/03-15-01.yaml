# Food in each arm of a slanting cross.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 2
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 20, y: 0, z: 22}
      - !Vector3 {x: 15.6, y: 0, z: 26.4}
      - !Vector3 {x: 24.4, y: 0, z: 17.6}
      rotations: [45, 135, 135]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 22}
      - !Vector3 {x: 1, y: 3, z: 11}
      - !Vector3 {x: 1, y: 3, z: 11}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 20, y: 0, z: 27}
      - !Vector3 {x: 15, y: 0, z: 22}
      - !Vector3 {x: 25, y: 0, z: 22}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
